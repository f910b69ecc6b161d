// The simulator calls no MCP server, so these cases have no twin on it.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, describe, expect, it } from '@jest/globals';
import { oneByOne } from '../../fixtures/simulator/index.js';
import { specWith } from './gateway-support.js';
import { manifestsOf, mcpGatewayBeside } from './mcp-support.js';
import { realTarget, useTarget } from './targets.js';
import { OPS, serveTools, unlisted, WAREHOUSE } from './tools.js';

const STORED = 'Bearer stored-in-trueforge';
const IN_FILE = 'Bearer kept-by-the-gateway';

const credentials = new Set();
const tools = createServer((request, response) => {
  credentials.add([request.headers.authorization, request.headers['x-bridge-key']].join(''));
  void serveTools(request, response, []);
});
await once(tools.listen(0, '127.0.0.1'), 'listening');
afterAll(() => void tools.close().closeAllConnections());
const url = `http://127.0.0.1:${tools.address().port}/mcp/${OPS}`;

describe('doctor and the MCP gateway, on a real server', () => {
  const target = useTarget(realTarget);
  const save = async (name, changes) =>
    target.api.must('PUT', '/settings/mcp-servers', { manifest: { ...(await manifestsOf(target))[name], ...changes } });
  const withSecret = () => save(OPS, { url, auth: { type: 'header', headers: { Authorization: STORED } } });

  async function credentialsOfACall() {
    credentials.clear();
    await (await target.run(oneByOne(unlisted('read_file', {})), { spec: specWith([], [OPS]) })).ended();
    return [...credentials];
  }

  it("moves a server, keeps its secret in TrueForge, and sends the server only the gateway's own", async () => {
    await withSecret();
    const serve = await mcpGatewayBeside(target, { servers: { [OPS]: { url, headers: { authorization: IN_FILE } } } });
    const before = await manifestsOf(target);
    expect((await serve.doctor(['--dry-run'])).changes).toMatchObject([{ name: OPS, status: 'planned' }]);
    expect(await manifestsOf(target)).toEqual(before);

    const { changes, stdout } = await serve.doctor(['--fix']);
    expect(changes).toMatchObject([{ target: 'mcp_server', name: OPS, status: 'applied' }]);
    expect(stdout).not.toContain(serve.key);
    expect((await serve.doctor(['--fix'])).changes).toEqual([]);
    expect(await credentialsOfACall()).toEqual([IN_FILE]);

    await save(OPS, {
      url,
      auth: { type: 'header', headers: { Authorization: before[OPS].auth.headers.Authorization } },
    });
    expect(await credentialsOfACall()).toEqual([STORED]);
  });

  it('names the servers that it cannot move, and leaves them as they are', async () => {
    await withSecret();
    const reasonsWith = async (servers) => {
      const before = await manifestsOf(target);
      const serve = await mcpGatewayBeside(target, { servers });
      const { gaps } = await serve.doctor(['--fix']);
      expect(await manifestsOf(target)).toEqual(before);
      return [OPS, WAREHOUSE].map(
        (name) => gaps.find((gap) => gap.kind === 'direct_server' && gap.server === name).reason,
      );
    };
    expect(await reasonsWith({ [OPS]: { url }, [WAREHOUSE]: { url } })).toEqual([
      expect.stringContaining('TrueForge sends it Authorization'),
      expect.stringContaining('has another address'),
    ]);
    expect(await reasonsWith({ other: { url } })).toEqual(
      Array(2).fill(expect.stringContaining('no server of that name')),
    );
  });

  it("changes nothing with a key that is missing, unknown or not TrueForge's", async () => {
    const serve = await mcpGatewayBeside(target);
    const before = await manifestsOf(target);
    for (const key of ['', 'ak_unknown', await serve.keyOf('ana', 'ana')]) {
      const { code, stderr } = await serve.doctor(['--fix'], key);
      expect([code, stderr]).toEqual([1, expect.stringMatching(/Nothing was changed.*--member trueforge/)]);
    }
    expect(await manifestsOf(target)).toEqual(before);
  });

  it('takes a tool that never pauses for a blind spot only while its server is not behind the gateway', async () => {
    const serve = await mcpGatewayBeside(target, { servers: { [OPS]: { url: (await manifestsOf(target))[OPS].url } } });
    const blindServers = async () => {
      const { id } = await target.api.must('POST', '/sessions', { agent: { spec: specWith([]) } });
      const { faults } = await serve.doctor([]);
      await target.api.must('DELETE', `/sessions/${id}`);
      return [...new Set(faults.map(({ server }) => server))];
    };
    expect(await blindServers()).toEqual([OPS, WAREHOUSE]);
    await serve.doctor(['--fix']);
    expect(await blindServers()).toEqual([WAREHOUSE]);
  });
});
