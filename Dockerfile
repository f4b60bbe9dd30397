FROM node:24-slim AS build
WORKDIR /opt/sluice
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build
# The optional packages are a compiler and native speed-ups that the server does without.
RUN npm prune --omit=dev --omit=optional --ignore-scripts --no-audit --no-fund

FROM node:24-slim
WORKDIR /opt/sluice
COPY --from=build /opt/sluice/node_modules node_modules
COPY --from=build /opt/sluice/dist dist
COPY package.json LICENSE ./
COPY migrations migrations
RUN ln -s /opt/sluice/dist/cli.js /usr/local/bin/sluice
ENV NODE_ENV=production SLUICE_HOST=::
# By number, so that Kubernetes can tell that it is not root.
USER 1000:1000
EXPOSE 7466
ENTRYPOINT ["sluice"]
CMD ["serve"]
