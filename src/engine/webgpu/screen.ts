import type { Session } from "../../device/webgpu/session.js";
import { badValue, magnitudeLimit } from "../check.js";
import { type LinkModel, postWidth } from "../link-models.js";
import { kernelOf } from "./kernels.js";
import type { Pages } from "./pages.js";
import { tableOf } from "./tasks.js";

/** As in shaders/acs/screen.wgsl. */
const VALUES_A_THREAD = 16;

/** Has the GPU check the values of uploaded posts. The verdict rejects if one is bad; other work need not wait for it. */
export async function screen(session: Session, model: LinkModel, pages: Pages): Promise<{ verdict: Promise<void> }> {
  const flag = session.create(1, true);
  const [limit] = new Uint32Array(Float32Array.of(magnitudeLimit({ model })).buffer);
  for (const { buffer, parts } of pages.all) {
    const tasks = parts.map((part) => ({ heads: part, tails: part }));
    const table = await tableOf(
      session,
      kernelOf("screen", model),
      tasks,
      ({ tails }) => (tails.count * postWidth(model, tails.dim)) / VALUES_A_THREAD,
    );
    session.run([table.run([buffer, undefined, flag], 10 * VALUES_A_THREAD, limit)]);
  }
  const raised = new Uint32Array(1);
  const verdict = session.download(flag, [raised]).then(() => {
    if (raised[0]) throw badValue();
  });
  verdict.catch(() => {});
  return { verdict };
}
