// Clients for Fyke's services, built at run time from the protos.
import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const PROTOS = process.env.FYKE_PROTOS ?? fileURLToPath(new URL("../../protos", import.meta.url));
const SERVICES = ["fetcher", "extractor", "urlgen", "cookies", "coordinator"];

const definitions = protoLoader.loadSync(
  SERVICES.map((name) => `fyke/v1/${name}.proto`),
  { includeDirs: [PROTOS], longs: Number, enums: String, defaults: true },
);
const { v1 } = grpc.loadPackageDefinition(definitions).fyke;

// A unary method returns a promise, and a streaming one an async iterable.
function wrap(client, metadata) {
  const methods = Object.values(client.constructor.service).filter((each) => !each.requestStream);
  const call = ({ originalName, responseStream }) =>
    responseStream
      ? (request) => client[originalName](request, metadata)
      : (request) =>
          new Promise((resolve, reject) =>
            client[originalName](request, metadata, (error, reply) =>
              error ? reject(error) : resolve(reply),
            ),
          );
  return Object.fromEntries(methods.map((method) => [method.originalName, call(method)]));
}

export function connect(address, token) {
  const metadata = new grpc.Metadata();
  if (token) metadata.set("authorization", `Bearer ${token}`);
  const options = { "grpc.max_receive_message_length": 512 << 20, "grpc.enable_http_proxy": 0 };
  const services = SERVICES.map((name) => {
    const Client = v1[`${name[0].toUpperCase()}${name.slice(1)}Service`];
    return [name, wrap(new Client(address, grpc.credentials.createInsecure(), options), metadata)];
  });
  return Object.fromEntries(services);
}

// A run's records. After a broken connection it goes on from the last batch, for up to 30 tries.
export async function* records(coordinator, run) {
  let cursor = 0;
  for (let tries = 1; ; tries++) {
    try {
      for await (const { batch } of coordinator.streamRecords({ run, cursor })) {
        for (const line of batch.jsonl.toString().split("\n")) {
          if (line) yield JSON.parse(line);
        }
        [cursor, tries] = [batch.cursor, 1];
      }
      return;
    } catch (error) {
      if (error.code !== grpc.status.UNAVAILABLE || tries === 30) throw error;
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
  }
}
