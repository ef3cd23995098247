# From the repository's root: docker build -f docker/Dockerfile -t gcnopt .
FROM node:22-alpine AS build
WORKDIR /build
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY tools/build ./tools/build
COPY data ./data
COPY examples ./examples
COPY plugin ./plugin
COPY web ./web
COPY src ./src
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:22-alpine
WORKDIR /app
COPY package.json ./
COPY data ./data
COPY examples ./examples
COPY --from=build /build/node_modules ./node_modules
COPY --from=build /build/dist ./dist
# On this address the service starts only with GCNOPT_TOKENS, GCNOPT_TOKEN_FILE or GCNOPT_ALLOW_ANONYMOUS=1.
ENV NODE_ENV=production GCNOPT_HOST=0.0.0.0 GCNOPT_PORT=8080
USER node
EXPOSE 8080
HEALTHCHECK CMD ["node", "-e", "fetch('http://127.0.0.1:' + process.env.GCNOPT_PORT + '/healthz').then((r) => process.exit(r.ok ? 0 : 1))"]
ENTRYPOINT ["node", "dist/cli/main.js"]
CMD ["serve"]
