import { defineConfig } from "vitest/config";
import base from "../../vitest.config.js";

// Real installs take minutes, so `npm test` leaves them to `npm run test:package`.
export default defineConfig({ test: { ...base.test, include: ["test/package/installs.ts"], testTimeout: 600_000 } });
