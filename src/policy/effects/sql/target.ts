interface Address {
  readonly host?: string | undefined;
  readonly port?: string | undefined;
  /** A name, a URL or a string of `key=value` pairs. The last two outrank the other fields. */
  readonly database?: string | undefined;
}

const DSN = /^(postgres|mysql|mariadb)(?:ql)?:\/\/(?:[^/@]*@)?([^/:?]*)(?::([^/?]*))?(?:\/([^?]*))?(?:\?(.*))?$/i;

function fieldsOf(scheme: string, address: Address): Address & { scheme: string } {
  const { database = '' } = address;
  const [, own, host, port, name, query = ''] = DSN.exec(database) ?? [];
  const pairs = own === undefined ? (database.includes('=') ? database : '') : query;
  const given = new Map(Array.from(pairs.matchAll(/(?<!\w)(\w+) ?= ?'?([^\s&']*)/g), ([, key, value]) => [key, value]));
  return {
    scheme: own?.toLowerCase().replace('mariadb', 'mysql') ?? scheme,
    host: given.has('service') ? undefined : (given.get('hostaddr') ?? given.get('host') ?? (host || address.host)),
    port: given.get('port') ?? port ?? address.port,
    database: given.get('dbname') ?? (own === undefined && pairs === '' ? database : name),
  };
}

/** `postgres://host:port/name`, with no credentials. Undefined unless the call itself says exactly where that is. */
export function serverTarget(defaultScheme: string, address: Address): string | undefined {
  const { scheme, host, port, database = '' } = fieldsOf(defaultScheme, address);
  const isPlain =
    host !== undefined && /^[\w.-]+$/.test(host) && /^\d*$/.test(port ?? '') && /^[\w.-]*$/.test(database);
  return isPlain && scheme !== '' ? `${scheme}://${host}${port ? `:${port}` : ''}/${database}` : undefined;
}
