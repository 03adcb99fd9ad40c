import { defineConfig } from "vitest/config";

// Real installs take minutes, so `npm test` leaves them to `npm run test:package`.
export default defineConfig({
  test: { include: ["test/package/installs.ts"], env: { ORT_DISABLE_TELEMETRY: "1" }, testTimeout: 600_000 },
});
