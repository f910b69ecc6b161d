import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, statSync } from 'node:fs';
import { basename, join, posix } from 'node:path';
import { promisify } from 'node:util';
import { DockerfileParser } from 'dockerfile-ast';
import { scratch } from '../support/cli.js';

export const run = promisify(execFile);

/** The absolute paths that the Dockerfile may use. Each stage has its own copy of them, under a scratch folder. */
const IMAGE_PATH = /(?<=^|\s)\/(app|checkpoint|data|usr\/local\/bin)\b/g;

const words = (instruction) => instruction.getArguments().map((argument) => argument.getValue());
const execForm = (instruction) => JSON.parse(words(instruction).join(' ').replace(/^CMD /, ''));

function newStage() {
  const root = scratch();
  mkdirSync(join(root, 'usr/local/bin'), { recursive: true });
  return { root, cwd: root, env: {}, onHost: (text) => text.replace(IMAGE_PATH, (path) => root + path) };
}

/** Carries out a Dockerfile with this machine's Node and shell, and gives the last stage. */
export async function buildImage(dockerfile, context) {
  const stages = {};
  let stage;
  const steps = {
    FROM: (step) => (stage = stages[step.getBuildStage()] = newStage()),
    WORKDIR: (step) => mkdirSync((stage.cwd = stage.onHost(step.getPath())), { recursive: true }),
    COPY(step) {
      const from = stages[step.getFromFlag()?.getValue() ?? ''];
      const sources = words(step);
      const target = sources.pop();
      for (const source of sources) {
        const path = from ? from.onHost(source) : join(context, source);
        const name = target.endsWith('/') && statSync(path).isFile() ? basename(path) : '';
        cpSync(path, posix.join(stage.cwd, target, name), { recursive: true, verbatimSymlinks: true });
      }
    },
    RUN(step) {
      // The test's own npm settings, such as NODE_ENV, would not be there in an image. Only root may chown.
      const inherited = Object.entries(process.env).filter(
        ([name]) => !/^(NODE_ENV|npm_config_local_prefix)$/.test(name),
      );
      const env = { ...Object.fromEntries(inherited), npm_config_prefer_offline: 'true', ...stage.env };
      return run('sh', ['-c', `chown() { :; }; ${stage.onHost(step.getArgumentsContent())}`], { cwd: stage.cwd, env });
    },
    ENV(step) {
      for (const property of step.getProperties()) stage.env[property.getName()] = stage.onHost(property.getValue());
    },
    USER: (step) => (stage.user = words(step)[0]),
    VOLUME: (step) => (stage.volume = stage.onHost(words(step)[0])),
    EXPOSE: (step) => (stage.ports = words(step)),
    HEALTHCHECK: (step) => (stage.healthCheck = execForm(step)),
    ENTRYPOINT: (step) => (stage.entrypoint = execForm(step).map(stage.onHost)),
    CMD: (step) => (stage.command = execForm(step)),
  };
  for (const step of DockerfileParser.parse(dockerfile).getInstructions()) await steps[step.getKeyword()](step);
  return stage;
}
