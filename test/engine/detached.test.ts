import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { BACKENDS, InputError, METHODS } from "../../src/engine/index.ts";
import { linksOf, randomGraph } from "../../src/engine/random-graph.ts";
import { node } from "../package/support.ts";
import { detach, expectAcs, IMPORTS, onBackends, reference } from "./helpers.ts";

const fresh = (unknown = 40) => randomGraph({ model: "tucker", dim: 4, unknown, known: 10, pool: 5 });

async function expectRefused(call, field) {
  const error = await call.then(
    () => "it gave a result",
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toContain(`${field} was detached or resized`);
}

onBackends(BACKENDS, (on) => {
  test("every call rejects when any of its arrays is detached, and the engine goes on", async () => {
    const { engine } = on;
    const fixed = await engine.prepare(fresh());
    const calls = [
      [fresh, (graph) => engine.acs(graph)],
      [fresh, (graph) => engine.acsMany([fresh(), graph]), "graphs[1]: "],
      [() => ({ ...fresh(), unknown: undefined }), (graph) => engine.prepare(graph)],
      [() => ({ unknown: fresh().unknown }), ({ unknown }) => fixed.acs(unknown)],
      [() => linksOf(fresh()), (links) => engine.score(links)],
      [() => linksOf(fresh()), (links) => engine.topK(links, 3)],
    ];
    for (const [make, call, prefix = ""] of calls) {
      for (const [field] of Object.entries(make()).filter(([, value]) => ArrayBuffer.isView(value))) {
        const input = make();
        const during = call(input);
        detach(input[field]);
        await expectRefused(during, prefix + field);
        await expectRefused(call(input), prefix + field);
      }
    }
    expectAcs(await engine.acs(fresh()), await reference.acs(fresh()));
  });

  test.each(METHODS)("%s rejects on whichever turn an array is detached or shrunk", async (method) => {
    const shape = { model: "transms", dim: 2, unknown: on.backend === "js" ? 150 : 3000, known: 99 };
    const changes = [(array) => detach(array).fill(0xff), (array) => array.buffer.resize(64)];
    for (const turns of [0, 1, 2, 5, 20]) {
      for (const [field, change] of ["known", "unknown"].flatMap((name) => changes.map((each) => [name, each]))) {
        const graph = randomGraph(shape);
        const { byteLength } = graph[field];
        const resizable = new Float32Array(new ArrayBuffer(byteLength, { maxByteLength: byteLength }));
        resizable.set(graph[field]);
        let ended = false;
        const call = on.engine.acs({ ...graph, [field]: resizable }, { method }).finally(() => {
          ended = true;
        });
        for (let turn = 0; turn < turns; turn++) await setImmediate();
        if (ended) continue;
        change(resizable);
        await expectRefused(call, field);
      }
    }
  });
});

test("native does not read memory that the new owner has freed", async () => {
  // With eight axes to a pass over the posts, the later passes come after the memory is gone.
  const code = `${IMPORTS}
    const engine = await createEngine({ backend: "native", threads: 1 });
    const graph = randomGraph({ model: "transe", dim: 32, unknown: 1, known: 10 });
    const unknown = new Float32Array(32 * 300_000).map((_, i) => i % 1001);
    const onProgress = () => {
      if (unknown.length > 0) structuredClone(unknown.buffer, { transfer: [unknown.buffer] });
      gc();
    };
    await engine.acs({ ...graph, unknown }, { method: "sorted", onProgress }).catch((error) => console.log(error.message));`;
  expect(await node(["--expose-gc", "--input-type=module", "-e", code])).toMatch(/^unknown was detached/);
});
