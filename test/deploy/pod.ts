import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect } from '@jest/globals';
import { freePort } from '../../fixtures/free-port.js';
import { eventually, jsonLines, scratch, startCli } from '../support/cli.js';

const running = [];
afterEach(() => running.splice(0).forEach(({ child }) => child.kill('SIGKILL')));

/** A ConfigMap or Secret as the kubelet lays it out: links through `..data` into a dated folder. */
function projected(files) {
  const folder = scratch(Object.fromEntries(Object.entries(files).map(([name, text]) => [`..2027/${name}`, text])));
  symlinkSync('..2027', join(folder, '..data'));
  for (const name of Object.keys(files)) symlinkSync(`..data/${name}`, join(folder, name));
  return folder;
}

function variablesOf({ env, envFrom }, secrets) {
  const secret = ({ name, optional }) => (optional ? secrets[name] : { ...secrets[name].valueOf() });
  const variables = Object.assign({}, ...envFrom.map(({ secretRef }) => secret(secretRef)));
  for (const { name, value, valueFrom } of env) {
    variables[name] = value ?? secret(valueFrom.secretKeyRef)?.[valueFrom.secretKeyRef.key];
    if (variables[name] === undefined && valueFrom.secretKeyRef.optional) delete variables[name];
    else expect(variables).toHaveProperty(name, expect.any(String));
  }
  return variables;
}

/**
 * Starts each container of a rendered Deployment as a process, with its arguments, variables and volumes. Only
 * addresses are changed, to free ports on loopback. It resolves once the containers' own probes pass.
 */
export async function startPod(objects, secrets = {}) {
  const { containers, volumes } = objects.Deployment.spec.template.spec;
  const folderOf = ({ configMap, secret }) => {
    if (configMap) expect(configMap.name).toBe(objects.ConfigMap.metadata.name);
    return configMap || secret ? projected(configMap ? objects.ConfigMap.data : secrets[secret.secretName]) : scratch();
  };
  const folders = Object.fromEntries(volumes.map((volume) => [volume.name, folderOf(volume)]));

  const addresses = { '0.0.0.0': '127.0.0.1' };
  for (const { port, targetPort } of objects.Service.spec.ports) {
    const { containerPort } = containers.flatMap(({ ports }) => ports).find(({ name }) => name === targetPort);
    addresses[containerPort] = String(await freePort());
    addresses[`http://${objects.Service.metadata.name}:${port}`] = `http://127.0.0.1:${addresses[containerPort]}`;
  }

  const started = containers.map(async (container) => {
    const onHost = (value) => {
      const mount = container.volumeMounts.find(({ mountPath }) => `${value}/`.startsWith(`${mountPath}/`));
      if (mount) return value.replace(mount.mountPath, folders[mount.name]);
      return addresses[value] ?? value;
    };
    const env = Object.fromEntries(Object.entries(variablesOf(container, secrets)).map(([k, v]) => [k, onHost(v)]));
    const cwd = scratch();
    const process = startCli(container.args, { cwd, env });
    running.push(process);

    const port = await eventually(() => {
      expect(process.stderr + process.stdout).toContain('"event":"listening"');
      return jsonLines(process.stdout).find(({ event }) => event === 'listening').port;
    });
    const url = `http://127.0.0.1:${port}`;
    for (const { httpGet } of [container.startupProbe, container.livenessProbe, container.readinessProbe]) {
      expect(httpGet.port).toBe(container.ports[0].name);
      await eventually(async () => expect((await fetch(url + httpGet.path)).status).toBe(200));
    }
    return [container.name, { url, cwd, env }];
  });
  return Object.fromEntries(await Promise.all(started));
}
