// Prints docs/commands.md from the built commands' own definitions.
import process from 'node:process';
import { format } from 'prettier';
import { COMMAND_NAMES, loadCommands } from '../dist/src/cli/commands.js';

const code = (text) => `\`${text}\``;

function argumentOf(argument) {
  const name = `${argument.name().toUpperCase()}${argument.variadic ? '…' : ''}`;
  return argument.required ? name : `[${name}]`;
}

function rowsOf(command, parents = []) {
  const words = [...parents, command.name()];
  if (command.commands.length > 0) return command.commands.flatMap((each) => rowsOf(each, words));
  const usage = [...words, ...command.registeredArguments.map(argumentOf)].join(' ');
  const options = command.options.filter(({ hidden }) => !hidden).map(({ long }) => code(long));
  return [`| ${code(usage)} | ${command.description().replace(/[*|]/g, '\\$&')} | ${options.join(' ')} |`];
}

const commands = await loadCommands(COMMAND_NAMES);

const page = `<!-- Made by "npm run docs". -->

# Commands

Run each as \`trueforge-bridge COMMAND\`, and add \`--help\` to see what its options mean. [Settings](settings.md) lists the environment variables.

| Command | What it does | Options |
|-|-|-|
${commands.flatMap((command) => rowsOf(command)).join('\n')}
`;
process.stdout.write(await format(page, { parser: 'markdown' }));
