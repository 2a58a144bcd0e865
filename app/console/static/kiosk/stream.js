// A connection to `WS /stream` (docs/video.md) that sends one frame at a time.

const TIMEOUT_MS = 6000;
const KEY_OR_GALLERY_REFUSED = [4401, 4403, 4404];

/** The connection has ended. If it was `refused`, connecting again cannot help. */
export class StreamEnded extends Error {
  constructor(closeCode) {
    super("The stream has ended.");
    this.refused = KEY_OR_GALLERY_REFUSED.includes(closeCode);
  }
}

/** Resolves, once the server is ready, to a function from a JPEG to the server's answer. */
export async function openStream(key, options, signal) {
  signal.throwIfAborted();
  const address = new URL(`stream?${new URLSearchParams(options)}`, location.href);
  address.protocol = address.protocol.replace("http", "ws");
  // A browser cannot set a header on a WebSocket, so the key travels as a subprotocol.
  const encoded = btoa(key).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  const socket = new WebSocket(address, ["facecca", `key.${encoded}`]);
  signal.addEventListener("abort", () => socket.close());

  let awaited, ended;
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.type === "ready" || "frame" in message) awaited.resolve(message);
  };
  socket.onclose = ({ code }) => awaited.reject((ended = new StreamEnded(code)));

  // A server that hangs never closes the connection, so silence counts as its end.
  function answer() {
    awaited = Promise.withResolvers();
    const timer = setTimeout(awaited.reject, TIMEOUT_MS, new StreamEnded());
    return awaited.promise.finally(() => clearTimeout(timer));
  }

  await answer();
  return (frame) => {
    if (ended) throw ended;
    socket.send(frame);
    return answer();
  };
}
