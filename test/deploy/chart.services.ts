import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import { parseAllDocuments } from 'yaml';
import { startControlPlane } from '../../fixtures/control-plane.js';
import { oneByOne, shell, startSimulator } from '../../fixtures/simulator/index.js';
import { startUpstream } from '../../fixtures/upstreams/index.js';
import { newSigningKey } from '../../src/journal/signing/signer.js';
import { cli, eventually, jsonLines, ROOT, scratch, startCli } from '../support/cli.js';
import { RULES } from '../support/daemon.js';
import { usePostgres } from '../support/postgres.js';
import { startPod } from './pod.js';

const run = (program, args, options) =>
  execFileSync(program, args, { cwd: ROOT, encoding: 'utf8', stdio: 'pipe', ...options });
const helm = (command, values) =>
  run('helm', [...command, 'deploy/chart', '-f', '-'], {
    input: JSON.stringify({ ...values, trueforge: { allowDirect: true, ...values.trueforge } }),
  });

const objectsOf = (values) =>
  parseAllDocuments(helm(['template', 'trueforge-bridge'], values)).map((object) => object.toJS());

/** The chart's objects, by kind. */
const render = (values = {}) => Object.fromEntries(objectsOf(values).map((object) => [object.kind, object]));

const REPLICATED = { store: 'postgres', replicas: 3, proxy: { enabled: true } };

it.each([{}, REPLICATED])('lints, and runs every container with no privilege and within limits: %j', (values) => {
  expect(helm(['lint', '--strict'], values)).toContain('0 chart(s) failed');
  const pod = render(values).Deployment.spec.template.spec;
  expect(pod.securityContext.runAsNonRoot).toBe(true);
  for (const container of pod.containers) {
    expect(container.securityContext).toMatchObject({ readOnlyRootFilesystem: true, allowPrivilegeEscalation: false });
    expect(container.resources.limits).toHaveProperty('memory');
  }
});

it('gives SQLite a volume and one pod at a time, and PostgreSQL a disruption budget', () => {
  const [single, replicated] = [render(), render(REPLICATED)];
  expect(Object.keys(single).sort()).toEqual(['ConfigMap', 'Deployment', 'PersistentVolumeClaim', 'Service']);
  expect(single.Deployment.spec.strategy.type).toBe('Recreate');
  expect(Object.keys(replicated).sort()).toEqual(['ConfigMap', 'Deployment', 'PodDisruptionBudget', 'Service']);
});

it.each([
  [{}, ['trueforge-bridge', 'trueforge-bridge-checkpoint'], ['trueforge-bridge', 'trueforge-bridge-checkpoint']],
  [{ volume: { existingClaim: 'mine' } }, ['trueforge-bridge-checkpoint'], ['mine', 'trueforge-bridge-checkpoint']],
  [{ checkpointClaim: 'mine' }, ['trueforge-bridge'], ['trueforge-bridge', 'mine']],
])("keeps SQLite's checkpoint on another claim than its journal: %j", (values, made, used) => {
  const claims = objectsOf(values).filter(({ kind }) => kind === 'PersistentVolumeClaim');
  expect(claims.map(({ metadata }) => metadata.name)).toEqual(made);
  const { containers, volumes } = render(values).Deployment.spec.template.spec;
  const [{ env, volumeMounts }] = containers;
  function claimOf(variable) {
    const { value } = env.find(({ name }) => name === variable);
    const mount = volumeMounts.find(({ mountPath }) => value.startsWith(`${mountPath}/`));
    return volumes.find(({ name }) => name === mount.name).persistentVolumeClaim.claimName;
  }
  expect(['BRIDGE_STORE', 'BRIDGE_CHECKPOINT_FILE'].map(claimOf)).toEqual(used);
});

it.each([
  [{ replicas: 2 }, /one replica.*store=postgres/],
  [{ env: { BRIDGE_STORE: 'postgres://db/bridge' } }, /sets BRIDGE_STORE itself/],
  [{ env: { BRIDGE_GATEWAY_PORT: 'off' } }, /sets BRIDGE_GATEWAY_PORT itself/],
  [{ trueforge: { namespace: 'agents' } }, /no effect without trueforge.podSelector/],
  [{ trueforge: { podSelector: { app: 'trueforge' } }, gateway: { enabled: false } }, /no way to reach TrueForge/],
  [{ trueforge: { allowDirect: undefined } }, /go round the gateway. Set trueforge.podSelector/],
  [{ replicaCount: 2 }, /replicaCount/],
  [{ sops: { files: { 'no-rm.txt': '' } } }, /no-rm\.txt/],
  [{ sops: { files: RULES, configMap: 'mine' } }, /would be ignored/],
])('refuses %j', (values, message) => {
  expect(() => render(values)).toThrow(message);
});

it('serves the gateway on a port of the Service, unless it is turned off', () => {
  function summary(values) {
    const { Service, Deployment } = render(values);
    const [{ args, env }] = Deployment.spec.template.spec.containers;
    return [
      args[0],
      env.find(({ name }) => name === 'BRIDGE_GATEWAY_PORT').value,
      Service.spec.ports.map(({ port }) => port),
    ];
  }
  expect(summary({})).toEqual(['serve', '8796', [8795, 8796]]);
  expect(summary({ gateway: { enabled: false }, trueforge: { allowDirect: false } })).toEqual(['serve', 'off', [8795]]);
});

it("lets only the bridge's pods, and the peers that are listed, connect to TrueForge's", () => {
  const podSelector = { app: 'trueforge' };
  const { NetworkPolicy, Deployment } = render({ trueforge: { podSelector, allowDirect: false } });
  const bridge = {
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': NetworkPolicy.metadata.namespace } },
    podSelector: Deployment.spec.selector,
  };
  expect(NetworkPolicy.spec).toEqual({
    podSelector: { matchLabels: podSelector },
    policyTypes: ['Ingress'],
    ingress: [{ from: [bridge] }],
  });

  const scraper = { podSelector: { matchLabels: { app: 'prometheus' } } };
  const { metadata, spec } = render({
    trueforge: { podSelector, namespace: 'agents', alsoAllow: [scraper] },
  }).NetworkPolicy;
  expect([metadata.namespace, spec.ingress]).toEqual(['agents', [{ from: [bridge, scraper] }]]);
});

it('passes numbers and flags as they were typed', () => {
  const [{ env }] = render({ env: { A: 3600000, B: false } }).Deployment.spec.template.spec.containers;
  expect(env.slice(0, 2)).toEqual([
    { name: 'A', value: '3600000' },
    { name: 'B', value: 'false' },
  ]);
});

it("names the Service's proxy to the audit, unless told another address", () => {
  const proxyUrl = (env) =>
    render({ ...REPLICATED, env }).Deployment.spec.template.spec.containers[0].env.find(
      ({ name }) => name === 'BRIDGE_PROXY_URL',
    ).value;
  expect([proxyUrl({}), proxyUrl({ BRIDGE_PROXY_URL: 'http://other' })]).toEqual([
    'http://trueforge-bridge:4000',
    'http://other',
  ]);
});

it('is what the plain manifests were made from', () => {
  const filesIn = (folder) =>
    readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'utf8').replace(/\n+/g, '\n')]);
  const fresh = scratch();
  run(process.execPath, ['scripts/render-manifests.js', fresh]);
  expect(filesIn(join(ROOT, 'deploy/kubernetes'))).toEqual(filesIn(fresh));
});

it('has a Compose file in which only the bridge reaches TrueForge, and publishes on loopback alone', () => {
  const env = { PATH: process.env.PATH, SOPS_DIR: scratch(), TRUEFORGE_IMAGE: 'trueforge' };
  const args = ['-f', 'deploy/compose.yaml', 'config', '--format', 'json'];
  const { trueforge, bridge, ...others } = JSON.parse(run('docker-compose', args, { env })).services;
  expect([trueforge.ports, Object.keys(others)]).toEqual([undefined, ['volume-owner']]);
  expect(trueforge.depends_on['volume-owner'].condition).toBe('service_completed_successfully');
  expect(others['volume-owner']).toMatchObject({ user: '0', network_mode: 'none', volumes: trueforge.volumes });
  expect(bridge).toMatchObject({
    command: ['serve', '--local'],
    environment: { TRUEFORGE_BASE_URL: 'http://trueforge:8790' },
  });
  expect(bridge.ports.map(({ host_ip, published, target }) => `${host_ip}:${published}:${target}`)).toEqual([
    '127.0.0.1:8790:8796',
    '127.0.0.1:8795:8795',
    '127.0.0.1:4000:4000',
  ]);
  expect(Object.keys(trueforge.networks)).toEqual(['trueforge']);
  expect(bridge.networks.trueforge.aliases).toEqual(JSON.parse(trueforge.environment.OUTBOUND_URL_ALLOWED_HOSTS));
});

describe('started with what the chart renders', () => {
  const postgres = usePostgres({ tls: true });
  let simulator, upstream, values;
  beforeEach(async () => {
    simulator = await startSimulator({ contract: 'new-turn' });
    upstream = await startUpstream();
    const { env } = upstream;
    values = { trueforge: { url: simulator.url }, sops: { files: RULES }, proxy: { enabled: true, env } };
  });
  afterEach(() => Promise.all([simulator.stop(), upstream.close()]));

  async function expectGoverned(container) {
    const session = simulator.run(oneByOne(shell('df -h'), shell('rm -rf build')));
    await eventually(() => expect(session.status).toBe('done'));
    const { stdout } = await cli(['log', '--json'], container);
    expect(jsonLines(stdout).map(({ decision }) => decision)).toEqual(['allow', 'deny']);
    const throughGateway = await fetch(
      `http://127.0.0.1:${container.env.BRIDGE_GATEWAY_PORT}/api/v1/sessions/${session.id}`,
    );
    expect((await throughGateway.json()).data.id).toBe(session.id);
    // As under `kubectl exec`, with no variable but the container's own.
    const checks = jsonLines((await cli(['doctor', '--json'], container)).stdout).filter(
      ({ event }) => event === 'check',
    );
    expect(checks.filter(({ status }) => status === 'failed')).toEqual([]);
    expect(checks).toContainEqual(expect.objectContaining({ name: 'proxy', status: 'ok' }));
    for (const args of [
      ['holds', 'list'],
      ['policy', 'check'],
    ]) {
      expect(await cli(args, container)).toMatchObject({ code: 0 });
    }
    const tail = startCli(['tail'], container);
    await eventually(() => expect(tail.stderr).toContain('Following')).finally(() => tail.child.kill());
    // The root filesystem is read-only.
    expect(readdirSync(container.cwd)).toEqual([]);
  }

  it('governs on SQLite, with no Secret', async () => {
    await expectGoverned((await startPod(render(values))).serve);
  });

  it('governs on PostgreSQL over TLS with a control plane, and every container of two pods serves the API', async () => {
    const controlPlane = await startControlPlane({ rules: [] });
    const { INTUTIC_API_KEY, INTUTIC_WORKSPACE_ID, INTUTIC_CONTROL_PLANE_URL } = controlPlane.env;
    const BRIDGE_TOKEN = 'a-token-for-this-test-and-no-other';
    const BRIDGE_STORE = `${(await postgres.newDatabase()).replace('127.0.0.1', 'localhost')}?sslmode=verify-full`;
    const secrets = {
      authority: { 'ca.crt': readFileSync(postgres.certificate, 'utf8') },
      'trueforge-bridge': { BRIDGE_STORE, BRIDGE_TOKEN, BRIDGE_SIGNING_KEY: newSigningKey(), INTUTIC_API_KEY },
      oidc: { token: 'id-token\n' },
    };
    const objects = render({
      ...REPLICATED,
      ...values,
      caSecret: 'authority',
      trueforge: { url: simulator.url, tokenSecret: 'oidc' },
      intutic: { workspaceId: INTUTIC_WORKSPACE_ID, controlPlaneUrl: INTUTIC_CONTROL_PLANE_URL },
    });
    try {
      const pods = await Promise.all([startPod(objects, secrets), startPod(objects, secrets)]);
      await expectGoverned(pods[0].serve);
      for (const { url } of pods.flatMap(Object.values)) {
        const reply = await fetch(`${url}/api/log`, { headers: { authorization: `Bearer ${BRIDGE_TOKEN}` } });
        expect((await reply.json()).data).toHaveLength(2);
      }
      for (const { env } of pods.flatMap(Object.values)) {
        await eventually(() => expect(readFileSync(env.BRIDGE_CHECKPOINT_FILE, 'utf8')).toContain('"signature"'));
      }
    } finally {
      await controlPlane.close();
    }
  });
});
