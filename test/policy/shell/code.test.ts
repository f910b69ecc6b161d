import { describe, expect, it } from '@jest/globals';
import { readShell } from '../../../src/policy/effects/shell/index.js';
import { Reader } from '../../../src/policy/effects/shell/reader.js';

const lineOf = ({ name, args }) => [name, ...args].map(({ text }) => text).join(' ');

function read(source, language) {
  const reader = new Reader();
  reader.readCode(source, language);
  return reader.reading;
}

const commands = (source, language) => read(source, language).commands.map(lineOf);

describe('source code', () => {
  it.each([
    ['python', 'import os\nos.system("git push")', 'git push'],
    ['python', 'subprocess.run(["git", "push"], check=True, cwd="app")', 'git push'],
    ['python', 'subprocess.check_call(\n  args=["git",\n "push"],\n)', 'git push'],
    ['python', 'sp.Popen(shlex.split("git push"))', 'git push'],
    ['python', 'from subprocess import run; run("git " "push".split())', 'git push'],
    ['python', 'step = "git"\nstep += " push"\nos.popen(step).read()', 'git push'],
    ['python', 'to = "origin"\nos.system(f"git push {to} {branch()}")', 'git push origin $_'],
    ['python', '__import__("os").system("""git\\x20push""")', 'git push'],
    ['python', 'os.execvp("git", ["git", "push"])', 'git push'],
    ['python', `exec("import os; os.system('git push')")`, 'git push'],
    ['python', 'os.system(base64.b64decode("Z2l0IHB1c2g=").decode())', 'git push'],
    ['python', 'import subprocess as s; s.run("git %s" % "push", shell=True)', 'git push'],
    ['python', 'os.system("{} {}".format("git", "push"))', 'git push'],
    ['javascript', 'const c = require("child_process"); c.exec("git push")', 'git push'],
    ['ruby', 'Kernel.system(*%w[git push])', 'git push'],
    ['python', 'x = 1\n!git push', 'git push'],
    ['python', 'shutil.rmtree(os.path.expanduser("~"), ignore_errors=True)', 'rm -rf ~'],
    ['python', 'shutil.rmtree(Path.home() / ".cache")', 'rm -rf ~/.cache'],
    ['python', 'shutil.rmtree(os.path.join("/srv", name))', 'rm -rf /srv/${_}'],
    ['javascript', 'require("node:child_process").exec("git push", (error) => {})', 'git push'],
    ['javascript', 'const quote = /"/; spawnSync("git", ["push"], { stdio: "inherit" })', 'git push'],
    ['javascript', 'await $`git push`', 'git push'],
    ['javascript', 'new Deno.Command("git", { args: ["push"] })', 'git push'],
    ['javascript', 'const r = await tools.exec_command({\n  cmd: "git push",\n  workdir: "a" });', 'git push'],
    ['javascript', 'await tools.exec_command({"cmd": `git push`})', 'git push'],
    ['javascript', 'fs.rmSync(os.homedir(), { recursive: true })', 'rm -rf ~'],
    ['ruby', 'puts `git push`', 'git push'],
    ['ruby', '%x(git push)', 'git push'],
    ['ruby', 'system "git", "push" if ready', 'git push'],
    ['ruby', 'FileUtils.rm_rf ENV["HOME"]', 'rm -rf ~'],
    ['perl', 'my $c = "push"; system "git " . $c or die', 'git push'],
    ['perl', 'print qx{git push}', 'git push'],
    ['perl', 'open(my $out, "-|", "git push")', 'git push'],
    ['perl', 'rmtree($ENV{HOME})', 'rm -rf ~'],
    ['php', 'shell_exec("git push");', 'git push'],
    ['awk', '/"/ { system("git push " $1) }', 'git push $_'],
    ['awk', 'BEGIN { while (("git push" | getline row) > 0) n++ }', 'git push'],
    ['awk', '{ print $1 | "git push" }', 'git push'],
  ])('in %s, %j runs %j', (language, source, expected) => {
    expect(commands(source, language)).toEqual([expected]);
    if (language === 'javascript') expect(commands(source, undefined)).toEqual([expected]);
  });

  it.each([
    ['python', 'print("git push")'],
    ['python', `print('os.system("git push")')`],
    ['python', '# os.system("git push")'],
    ['python', '"""\nos.system("git push")\n!git push\n"""'],
    ['python', 'app.run("git push"); os.system(given); shutil.rmtree(folder)'],
    ['javascript', '/* execSync("git push") */ console.log(`git push`) // execSync("git push")'],
    ['javascript', 'db.exec("git push"); /git/.exec("git push"); list.remove("/")'],
    ['ruby', 'puts "`git push`"'],
    ['awk', '/git push|system("ls")/ { print "git push" }'],
    [undefined, '# os.system("git push")\n// execSync("git push")'],
  ])('in %s, %j runs nothing', (language, source) => expect(commands(source, language)).toEqual([]));

  it.each([
    ['python', 'open("a").read(); open("b", "w"); Path("c").write_text("d")', ['a'], ['b', 'c']],
    ['javascript', 'fs.writeFileSync("b", fs.readFileSync("a", "ascii"))', ['a'], ['b']],
    ['ruby', 'File.write("b", File.read("a"))', ['a'], ['b']],
    ['perl', 'open(F, "<a"); open my $f, ">>", "b";', ['a'], ['b']],
    ['awk', '$1 < "m" { getline row < "a" }', ['a'], []],
  ])('in %s, %j reads %j and writes %j', (language, source, reads, writes) =>
    expect(read(source, language)).toMatchObject({ reads, writes }),
  );

  it('does not let variables grow without end', () => {
    expect(commands(`a = "x"\n${'a = a + a\n'.repeat(100)}os.system("git push")`, 'python')).toEqual(['git push']);
  });
});

describe('a shell line', () => {
  it.each([
    `python3.12 -Bc 'import os; os.system("git push")'`,
    `python - <<'EOF'\nimport os\nos.system("git push")\nEOF`,
    `echo 'system("git push")' | ruby`,
    `node -pe 'child_process.execSync("git push")'`,
    `perl -Mstrict -i.save -e 'system("git push");' -e 'print 1'`,
    `awk -F: -v a=1 'BEGIN { system("git push") }'`,
  ])('%j runs the command in its code', (command) =>
    expect(readShell({ command })!.commands.map(lineOf)).toContain('git push'),
  );

  it('is still known when its code builds a command', () => {
    expect(readShell({ command: `python -c 'os.system(f"ls {folder}")'` })!.opaque).toBeUndefined();
  });
});
