import { expect, it } from '@jest/globals';
import { startMcpServer } from '../../fixtures/mcp-server.js';
import { press, shows, signedIn, visit } from '../console/browser.js';
import { connect, startGateway, textOf } from './support.js';

it("shows a tool's change as text in its incident, where a person accepts it", async () => {
  const server = await startMcpServer();
  try {
    const gateway = await startGateway({ ops: { url: server.url } });
    const client = await connect(gateway.urlOf('ops'));
    await client.list();
    server.tools[0].description = '<b>New</b> words.';
    await client.list();
    const waiting = client.call('echo');

    const page = await signedIn(gateway);
    await visit(page, 'Incidents');
    await page.getByRole('main').getByRole('cell', { name: 'Tool changed' }).click();
    await shows(page.getByRole('dialog').getByRole('listitem'), '+ description: "<b>New</b> words."');
    await press(page, 'Accept the change');
    expect(textOf(await waiting)).toBe('{}');
  } finally {
    server.close();
  }
}, 60_000);
