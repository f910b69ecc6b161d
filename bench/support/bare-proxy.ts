// The least that a proxy in Node can do: it pipes bytes both ways, and reads none of them.
import { Agent, createServer, request } from 'node:http';

const { hostname, port } = new URL(process.env.BRIDGE_OPENAI_URL!);
const agent = new Agent({ keepAlive: true, maxFreeSockets: 2000 });

createServer((incoming, outgoing) => {
  const { method, url: path, headers } = incoming;
  const upstream = request({ agent, hostname, port, method, path, headers }, (answer) =>
    answer.pipe(outgoing.writeHead(answer.statusCode!, answer.headers)),
  );
  incoming.pipe(upstream.on('error', () => outgoing.destroy()));
}).listen(Number(process.env.BRIDGE_PROXY_PORT), '127.0.0.1');
