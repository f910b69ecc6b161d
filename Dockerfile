FROM node:24-slim AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
# Without --ignore-scripts, npm would run the build before the source is here.
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY scripts scripts
COPY fixtures fixtures
COPY operators operators
COPY streams streams
COPY src src
RUN npm run build && npm prune --omit=dev --omit=peer --ignore-scripts --no-audit --no-fund
# The first start leaves a code cache, which the image's user could not write.
RUN node dist/src/cli/main.js serve --help

FROM node:24-slim
WORKDIR /app
COPY LICENSE package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
# The link is for `docker exec NAME trueforge-bridge log`.
RUN mkdir -m 700 /data /checkpoint && chown 1000:1000 /data /checkpoint && ln -s /app/dist/src/cli/main.js /usr/local/bin/trueforge-bridge
ENV NODE_ENV=production BRIDGE_HOST=0.0.0.0 BRIDGE_PORT=8795 BRIDGE_STORE=/data/bridge.db
# The image's `node` user, by number so that Kubernetes can tell that it is not root.
USER 1000:1000
VOLUME /data
# With PostgreSQL, the checkpoint and a generated signing key go in the working directory by default.
WORKDIR /data
# The console and API, the TrueForge gateway, and the model proxy.
EXPOSE 8795 8796 4000
# /readyz, so that a bridge that governs nothing does not look healthy.
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.BRIDGE_PORT}/readyz`).then(async (reply) => { console.log(await reply.text()); process.exit(reply.ok ? 0 : 1); })"]
# No shell and no npm in between: node is PID 1, and receives SIGTERM itself.
ENTRYPOINT ["node", "/app/dist/src/cli/main.js"]
CMD ["serve"]
