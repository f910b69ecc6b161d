import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { sql } from 'kysely';
import { firstValueFrom } from 'rxjs';
import { POSTGRES_PASSWORD, queryPostgres } from '../../../fixtures/postgres.js';
import { UserError } from '../../../src/util/errors.js';
import { FencedError, StoreAwayError } from '../../../src/journal/store/backend.js';
import { cli, eventually, ROOT } from '../../support/cli.js';
import { usePostgres } from '../../support/postgres.js';
import { relayTo } from '../../support/relay.js';
import { storeCases } from './cases.js';
import { searchCases } from './search-cases.js';
import { inProcess, seqs, stores, verdict } from './support.js';
import { transferCases } from './transfer-cases.js';

const postgres = usePostgres({ tls: true });
const kind = stores(() => postgres.newDatabase(), queryPostgres);
const { newStore, open } = kind;

storeCases(kind);
describe('searching', () => searchCases(kind));
describe('export and import', () => transferCases(kind));

it('loses nothing of a store of format 1 whose migration is killed half-way', async () => {
  const env = { BRIDGE_STORE: await newStore() };
  const url = env.BRIDGE_STORE;
  await cli(['import', join(ROOT, 'fixtures/stores/format-1.jsonl')], { env });
  const before = await cli(['verify'], { env });
  // The migration's last statement waits.
  await queryPostgres(
    url,
    `drop table carried; delete from bridge_format where version > 1;
    create function stall() returns trigger language plpgsql as 'begin perform pg_sleep(3); return new; end';
    create trigger fault before insert on bridge_format for each row execute function stall()`,
  );
  const { child, exited } = inProcess(url, 'await openJournal(path, { create: true });');
  const stalled = `select 1 from pg_stat_activity where wait_event = 'PgSleep'`;
  await eventually(async () => expect(await queryPostgres(url, stalled)).toHaveLength(1));
  child.kill('SIGKILL');
  await exited;

  await queryPostgres(url, 'drop trigger fault on bridge_format');
  expect(await queryPostgres(url, 'select version from bridge_format')).toEqual([{ version: 1 }]);
  expect([before.code, await cli(['verify'], { env })]).toEqual([0, before]);
  expect(await cli(['halt'], { env })).toMatchObject({ code: 0 });
});

describe('opening', () => {
  it.each([
    ['a wrong password', (url) => url.replace('@', 'x@'), 'password authentication failed'],
    ['no password', (url) => url.replace(`:${POSTGRES_PASSWORD}`, ''), 'asks for a password'],
    ['a missing schema', (url) => `${url}?options=-csearch_path%3Dmine`, 'has no schema mine'],
    ['an unknown authority', (url) => `${url}?sslmode=require`, 'Add sslrootcert='],
    ["an authority that is not the system's", (url) => `${url}?sslrootcert=system`, 'Add sslrootcert='],
    ['a missing database', (url) => `${url}_missing`, 'does not exist'],
    ['a slash in the password', (url) => url.replace('bridge:', 'bridge:1/'), 'not a valid URL'],
    ['a hash in the password', (url) => url.replace('bridge:', 'bridge:#'), 'not a valid URL'],
    ['a bad port', (url) => url.replace(/:\d+\//, ':x/'), 'not a valid URL'],
    ['a missing certificate', (url) => `${url}?sslrootcert=missing.pem`, 'missing.pem, that cannot be read'],
  ])('explains %s without showing the password', async (_name, change, message) => {
    const error = await open(change(await newStore())).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UserError);
    expect(error.message).toContain(message);
    expect(error.message).not.toContain(POSTGRES_PASSWORD);
  });

  it.each(['require', 'verify-full'])('uses TLS under sslmode=%s, with no warning', async (mode) => {
    const url = `${(await newStore()).replace('127.0.0.1', 'localhost')}?sslmode=${mode}&sslrootcert=${postgres.certificate}`;
    const own = sql`select ssl from pg_stat_ssl where pid = pg_backend_pid()`;
    expect((await own.execute((await open(url)).derived())).rows).toEqual([{ ssl: true }]);
    expect(await cli(['verify'], { env: { BRIDGE_STORE: url } })).toMatchObject({ code: 0, stderr: '' });
  });

  it('verifies TLS with a host that is not known to be this machine, unless that is turned off', async () => {
    // A spelling of 127.0.0.1 that only the resolver knows.
    const url = (await newStore()).replace('127.0.0.1', '127.1');
    for (const rest of ['', '?application_name=bridge', '?sslmode='])
      await expect(open(url + rest)).rejects.toThrow('is not trusted');
    await expect(open(`${url}?sslrootcert=${postgres.certificate}`)).rejects.toThrow("has another host's certificate");

    const own = sql`select ssl from pg_stat_ssl where pid = pg_backend_pid()`;
    expect((await own.execute((await open(`${url}?sslmode=disable`)).derived())).rows).toEqual([{ ssl: false }]);
    expect(await cli(['verify'], { env: { BRIDGE_STORE: url, PGSSLMODE: 'no-verify' } })).toMatchObject({ code: 0 });
  });

  it.each(['entries', 'leases'])("leaves alone someone else's table named %s", async (table) => {
    const url = await newStore();
    await queryPostgres(url, `create table ${table} (a text)`);
    await expect(open(url)).rejects.toThrow('is not a trueforge-bridge journal');
    const tables = await queryPostgres(url, `select tablename from pg_tables where schemaname = 'public'`);
    expect(tables).toEqual([{ tablename: table }]);
  });

  it('refuses a database that cannot hold all text', async () => {
    const url = await postgres.newDatabase(`encoding 'LATIN1' template template0`);
    await expect(open(url)).rejects.toThrow('is in LATIN1');
  });

  it('keeps a journal for each schema, beside other tables', async () => {
    const url = await newStore();
    await queryPostgres(url, 'create table orders (a text); create schema other');
    const [one, other] = [await open(url), await open(`${url}?options=-csearch_path%3Dother`)];
    await one.append([verdict()]);
    await one.lease('daemon');
    expect([await seqs(other), !!(await other.lease('daemon'))]).toEqual([[], true]);
  });

  it('gives derived tables numbers, takes any text, and commits durably whatever the default', async () => {
    const db = (await open(`${await newStore()}?options=-csynchronous_commit%3Doff`)).derived();
    const query = sql`select count(*) as n, sum(2::bigint), ${'a\u0000'}::text as text, current_setting('synchronous_commit') as sync`;
    const { rows } = await db.transaction().execute((transaction) => query.execute(transaction));
    expect(rows).toEqual([{ n: 1, sum: 2, text: 'a\ufffd', sync: 'on' }]);
  });
});

describe('faults', () => {
  it('fails appends while the database is away, and carries on when it is back', async () => {
    const store = await open();
    await store.append([verdict()]);
    await postgres.stop({ crash: true });
    const error = await store.append([verdict()]).catch((thrown) => thrown);
    await postgres.start();
    expect(error).toBeInstanceOf(StoreAwayError);
    await store.append([verdict()]);
    expect(await store.verify()).toMatchObject({ ok: true, entries: 2 });
  });

  it('drops its connections to a primary that a failover has made read-only', async () => {
    const url = await newStore();
    const store = await open(url);
    await sql`set default_transaction_read_only = on`.execute(store.derived());
    await expect(store.append([verdict()])).rejects.toThrow('is read-only');
    await store.append([verdict()]);
    expect(await seqs(store)).toEqual([1]);
  });

  it.each([true, false])('finds out what became of a commit whose reply was lost (it arrived: %s)', async (arrived) => {
    const relay = await relayTo(await newStore());
    const store = await open(relay.url);
    const announced = [];
    store.commits.subscribe((entries) => announced.push(...entries.map(({ seq }) => seq)));
    relay.onRequest = (bytes, { client, server }) => {
      if (!bytes.includes('commit\0')) return true;
      relay.onRequest = () => true;
      if (arrived) server.write(bytes);
      return void client.destroy();
    };
    const [{ status }] = await Promise.allSettled([store.append([verdict()])]);
    const expected = arrived ? ['fulfilled', [1], [1]] : ['rejected', [], []];
    expect([status, announced, await seqs(store)]).toEqual(expected);
  });

  it('takes the lease and the lock from a holder frozen in a transaction, which then cannot record', async () => {
    const url = await newStore();
    const frozen = inProcess(
      url,
      `const store = await openJournal(path, { create: true });
       const lease = await store.lease('daemon');
       const journal = store.fencedBy(lease);
       const outcome = (append) => append.then(() => 'written', (error) => error.constructor.name);
       const first = await outcome(journal.appendExclusively(async () => {
         console.log('locked');
         process.kill(process.pid, 'SIGSTOP');
         return [event];
       }));
       console.log(first, lease.isHeld(), await outcome(journal.append([event])));
       await store.close();`,
    );
    try {
      await eventually(() => expect(frozen.stdout).toBe('locked\n'));
      const store = await open(url);
      await eventually(async () => expect(await store.lease('daemon')).toBeDefined());
      await store.append([verdict({ tool: 'next' })]);
      frozen.child.kill('SIGCONT');
      await frozen.exited;
      expect(frozen.stdout).toBe('locked\nStoreAwayError false FencedError\n');
      expect([await seqs(store), await store.lease('daemon')]).toEqual([[1], undefined]);
    } finally {
      frozen.child.kill('SIGKILL');
    }
  });

  it('takes the lock from a holder that was cut off halfway through a query', async () => {
    const url = await newStore();
    const relay = await relayTo(url);
    const [cutOff, other] = [await open(relay.url), await open(url)];
    relay.onRequest = (bytes, { server }) => {
      if (!bytes.includes('insert into "entries"')) return true;
      server.write(bytes.subarray(0, -100));
      relay.silent = true;
      return false;
    };
    const stalled = cutOff.append([verdict({ tool: 'stalled' })]).catch((error) => error);
    await eventually(() => expect(relay.silent).toBe(true));
    await other.append([verdict()]);
    expect(await stalled).toBeInstanceOf(StoreAwayError);
    expect(await seqs(other)).toEqual([1]);
  });

  it('tells a holder that is cut off before another can take its lease', async () => {
    const url = await newStore();
    const relay = await relayTo(url);
    const [cutOff, other] = [await open(relay.url), await open(url)];
    const lease = await cutOff.lease('daemon');
    relay.silent = true;
    await eventually(async () => expect(await other.lease('daemon')).toBeDefined());
    expect(lease.isHeld()).toBe(false);
    await firstValueFrom(lease.lost);
    relay.silent = false;
    await expect(cutOff.fencedBy(lease).append([verdict()])).rejects.toBeInstanceOf(FencedError);
  });
});
