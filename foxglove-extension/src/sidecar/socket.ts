import { Refused, type Carrier } from "./services";

const SUBPROTOCOLS = ["foxglove.websocket.v1", "foxglove.sdk.v1"];
const REQUEST = 2;
const RESPONSE = 3;
// Bytes: the opcode, then the service's id, the call's id and the encoding's length.
const HEADER = 13;

interface Said {
  op: string;
  services?: { id: number; name: string }[];
  callId?: number;
  message?: string;
}

/** The panel's own connection to a viewer port, for when the viewer is on a file. It only calls services. */
export class Socket {
  private socket?: WebSocket;
  private services?: Promise<Map<string, number>>;
  private readonly waiting = new Map<number, { resolve: (answer: unknown) => void; reject: (error: Error) => void }>();
  private lastCall = 0;

  constructor(private readonly url: string) {}

  /** Connects first where it must, so a lost connection comes back with the next call. */
  readonly carry: Carrier = async (service, request) => {
    const id = (await (this.services ??= this.open())).get(service);
    if (id == undefined) throw new Error(`The server there has no ${service}, so it is not a Backtrail sidecar.`);
    const body = new TextEncoder().encode(`json${JSON.stringify(request)}`);
    const frame = new Uint8Array(HEADER + body.length);
    const header = new DataView(frame.buffer);
    const call = ++this.lastCall;
    header.setUint8(0, REQUEST);
    [id, call, "json".length].forEach((word, index) => header.setUint32(1 + 4 * index, word, true));
    frame.set(body, HEADER);
    return new Promise((resolve, reject) => {
      this.waiting.set(call, { resolve, reject });
      this.socket?.send(frame);
    });
  };

  close(): void {
    this.socket?.close();
  }

  private open(): Promise<Map<string, number>> {
    return new Promise((resolve, reject) => {
      const socket = (this.socket = new WebSocket(this.url, SUBPROTOCOLS));
      socket.binaryType = "arraybuffer";
      socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
        if (typeof data !== "string") {
          this.takeResponse(data);
          return;
        }
        const { op, services = [], callId = 0, message } = JSON.parse(data) as Said;
        if (op === "advertiseServices") resolve(new Map(services.map(({ name, id }) => [name, id])));
        if (op === "serviceCallFailure") this.settle(callId)?.reject(new Refused(message));
      };
      socket.onclose = () => {
        // A browser does not say why a handshake failed.
        const origin = location.protocol.startsWith("http") ? `, and that it allows ${location.origin}` : "";
        const error = new Error(`Check that it runs, that the address has its token${origin}.`);
        this.services = undefined;
        reject(error);
        for (const call of this.waiting.keys()) this.settle(call)?.reject(new Error("The connection was lost."));
      };
    });
  }

  private takeResponse(data: ArrayBuffer): void {
    const header = new DataView(data);
    if (data.byteLength < HEADER || header.getUint8(0) !== RESPONSE) return;
    const body = new TextDecoder().decode(data.slice(HEADER + header.getUint32(9, true)));
    const answer: unknown = JSON.parse(body);
    this.settle(header.getUint32(5, true))?.resolve(answer);
  }

  private settle(call: number) {
    const waiter = this.waiting.get(call);
    this.waiting.delete(call);
    return waiter;
  }
}
