// A model inside a server that you already have. It is loaded once, and encodes on threads of its own.
// Run: node examples/server.js MODEL [PORT]
// Ask: curl 'localhost:3000/stance?claim=face+masks&text=Mask+up'
import { once } from "node:events";
import { createServer } from "node:http";
import { InputError, loadModel } from "stancegraph";

const [folder, port = 3000] = process.argv.slice(2);
const model = await loadModel(folder, { onWarning: console.warn });

async function answer(path) {
  const { pathname, searchParams } = new URL(path, "http://localhost");
  if (pathname !== "/stance") return [404, { error: "Your other routes go here." }];
  const [row] = await model.predict([{ id: "1", claim: searchParams.get("claim"), text: searchParams.get("text") }]);
  return [200, row];
}

function failure(error) {
  if (error instanceof InputError) return [400, { error: error.message }];
  console.error(error);
  return [500, { error: "The model failed." }];
}

const server = createServer(async (request, response) => {
  const [status, body] = await answer(request.url).catch(failure);
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
});
await once(server.listen(Number(port), "127.0.0.1"), "listening");
console.log(`http://127.0.0.1:${server.address().port}`);

// Signals are the server's to handle: the library sets no handlers.
process.once("SIGTERM", () => server.close(() => model.close()));
