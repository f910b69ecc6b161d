// Where well-known programs are told which host to contact, from their manuals.
import { byName } from '../operands.js';
import { setOf } from '../shell/reading.js';

export const CURL_VALUED =
  setOf(`-A -b -c -C -d -D -e -E -F -H -K -m -o -P -Q -r -t -T -u -U -w -x -X -y -Y -z --user-agent
  --cookie --cookie-jar --continue-at --data --data-ascii --data-binary --data-raw --data-urlencode --json --dump-header
  --referer --cert --cacert --capath --key --form --form-string --header --config --max-time --connect-timeout --output
  --output-dir --range --upload-file --user --proxy-user --write-out --proxy --preproxy --request --retry --retry-delay
  --retry-max-time --max-redirs --max-filesize --limit-rate --url --url-query --resolve --connect-to --interface --noproxy
  --oauth2-bearer --aws-sigv4 --proto --proto-redir --trace --trace-ascii --stderr --netrc-file --unix-socket --socks4
  --socks4a --socks5 --socks5-hostname --doh-url --mail-from --mail-rcpt --time-cond --ciphers --tls-max --variable`);

export interface HostUse {
  /** Which operands are addresses. `remote` are those of the form `host:path`. */
  readonly operands: 'all' | 'first' | 'remote' | 'none';
  /** Options whose value is an address. */
  readonly hosts?: string;
  /** Options whose value is `port:host:port`. */
  readonly forwards?: string;
  /** Other options that take a value. */
  readonly valued?: string;
  /** Options with which the address that is written may not be the one that is contacted. */
  readonly redirects?: string;
}

const SSH_VALUED = '-B -b -c -D -E -e -F -I -i -L -l -m -O -o -P -p -Q -R -S -W -w';

export const HOST_USES = byName<HostUse>({
  curl: {
    operands: 'all',
    hosts:
      '--url -x --proxy --preproxy --socks4 --socks4a --socks5 --socks5-hostname --doh-url --proxy1.0 --dns-servers',
    valued: [...CURL_VALUED].join(' '),
    redirects: '-K --config --resolve --connect-to --alt-svc --unix-socket --abstract-unix-socket',
  },
  'wget aria2c': {
    operands: 'all',
    valued: `-O -o -a -P -t -T -w -U -e -i -l -A -R -D -d -x -s --output-document --output-file --directory-prefix --tries
      --timeout --user-agent --header --post-data --post-file --body-data --body-file --method --user --password --referer`,
    redirects: '-i --input-file -e --execute -H --span-hosts',
  },
  'http https xh': {
    operands: 'first',
    valued: '-a --auth -A --auth-type -o --output -p --print --session --timeout --proxy',
  },
  'ssh mosh sftp autossh ssh-copy-id': {
    operands: 'first',
    hosts: '-J -W',
    forwards: '-L -R',
    valued: SSH_VALUED,
    redirects: '-F',
  },
  scp: { operands: 'remote', hosts: '-J', valued: '-c -F -i -l -o -P -S', redirects: '-F -S' },
  rsync: { operands: 'remote', valued: '-e --rsh -f --filter --exclude --include --chown' },
  'nc ncat netcat': { operands: 'first', hosts: '-x --proxy', valued: '-p -s -w -i -q -e -c -X' },
  'telnet ftp lftp tftp lynx w3m links websocat whois': { operands: 'first', valued: '-l -u -p -e -c -H' },
  'ping ping6 traceroute mtr nmap dig nslookup host': {
    operands: 'all',
    valued: '-c -i -W -w -t -s -p -m -q -I -oN -oX',
  },
  'psql pg_dump pg_restore pgcli dropdb createdb mysql mariadb mysqldump mysqladmin redis-cli mongosh clickhouse-client':
    {
      operands: 'none',
      hosts: '-h --host',
      valued: '-c -e -U -u -d -a --command --execute --eval --dbname --uri',
    },
  openssl: { operands: 'none', hosts: '-connect -host -proxy' },
});
