// A small viewer for tests/viewers/panel: it loads the built extension and implements the API that a panel gets.
// Like Lichtblick, it decodes from advertised schemas, can seek only in a file, and drops a refused call.
import protobuf from "protobufjs";
import "protobufjs/ext/descriptor.js";
import React from "react";
import ReactDOM from "react-dom";

const base64Bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
const stamp = (ns) => ({ sec: Number(ns / 1_000_000_000n), nsec: Number(ns % 1_000_000_000n) });

function decoder(schemaName, schema) {
  const type = protobuf.Root.fromDescriptor(base64Bytes(schema), { keepCase: true }).lookupType(schemaName);
  return (bytes) => type.toObject(type.decode(bytes), { defaults: true, longs: BigInt });
}

class Host {
  seeks = [];
  times = [];
  state = { colorScheme: "dark", topics: [] };
  subscribed = [];

  constructor(source, initialState) {
    const module = { exports: {} };
    new Function("module", "require", source)(module, (name) => ({ react: React, "react-dom": ReactDOM })[name]);
    module.exports.activate({ mode: "test", registerPanel: (panel) => (this.panel = panel) });
    this.saved = initialState;
  }

  render(change, currentFrame = []) {
    Object.assign(this.state, change);
    this.context?.onRender?.({ ...this.state, currentFrame }, () => {});
  }

  mount(abilities) {
    this.unmount?.();
    const panelElement = Object.assign(document.createElement("div"), { style: "height: 100vh" });
    document.body.replaceChildren(panelElement);
    this.context = {
      panelElement,
      initialState: this.saved,
      saveState: (state) => (this.saved = state),
      updatePanelSettingsEditor: (tree) => (this.settings = tree),
      watch: () => {},
      subscribe: (subscriptions) => {
        this.subscribed = subscriptions.map(({ topic }) => topic);
        this.onSubscribe?.();
      },
      ...abilities,
    };
    this.unmount = this.panel.initPanel(this.context);
    this.render({});
  }

  /** `messages` are a clip's on Backtrail's topics. Times are decimal strings, and bytes base64. */
  open({ start, end, messages }) {
    const topics = [...new Set(messages.map(({ topic }) => topic))].map((name) => ({ name }));
    const [startTime, endTime] = [stamp(BigInt(start)), stamp(BigInt(end))];
    Object.assign(this.state, { topics, startTime, endTime, currentTime: startTime });
    this.mount({
      seekPlayback: (time) => {
        this.seeks.push(`${time.sec}${String(time.nsec).padStart(9, "0")}`);
        this.render({ currentTime: time });
      },
      subscribeMessageRange: ({ topic, onNewRangeIterator }) => {
        const events = messages
          .filter((each) => each.topic === topic)
          .map(({ schemaName, schema, data, time }) => {
            return { topic, receiveTime: stamp(BigInt(time)), message: decoder(schemaName, schema)(base64Bytes(data)) };
          });
        onNewRangeIterator([events]);
        return () => {};
      },
    });
  }

  connect(url) {
    const socket = Object.assign(new WebSocket(url, ["foxglove.sdk.v1"]), { binaryType: "arraybuffer" });
    const [channels, services, calls, asked] = [new Map(), new Map(), [], new Set()];
    this.onSubscribe = () => {
      const fresh = [...channels.values()].filter(({ id, topic }) => this.subscribed.includes(topic) && !asked.has(id));
      const subscriptions = fresh.map(({ id }) => asked.add(id) && { id, channelId: id });
      if (fresh.length) socket.send(JSON.stringify({ op: "subscribe", subscriptions }));
    };
    const callService = async (name, request) => {
      if (socket.readyState !== WebSocket.OPEN) throw new Error("There is no connection.");
      const header = Uint32Array.of(services.get(name), calls.length, "json".length);
      socket.send(new Blob([Uint8Array.of(2), header, "json", JSON.stringify(request)]));
      return new Promise((resolve) => calls.push(resolve));
    };
    const takeText = (said) => {
      if (said.op === "advertise") {
        for (const channel of said.channels) channels.set(channel.id, channel);
        this.render({ topics: [...channels.values()].map(({ topic }) => ({ name: topic })) });
        this.onSubscribe();
      } else if (said.op === "advertiseServices") {
        for (const { name, id } of said.services) services.set(name, id);
        this.mount({ callService });
      }
    };
    socket.onmessage = ({ data }) => {
      if (typeof data === "string") return takeText(JSON.parse(data));
      const view = new DataView(data);
      if (view.getUint8(0) === 1) {
        const channel = channels.get(view.getUint32(1, true));
        channel.decode ??= decoder(channel.schemaName, channel.schema);
        const message = channel.decode(new Uint8Array(data, 13));
        this.render({}, [{ topic: channel.topic, receiveTime: stamp(view.getBigUint64(5, true)), message }]);
      } else if (view.getUint8(0) === 2) {
        this.times.push(String(view.getBigUint64(1, true)));
        this.render({ currentTime: stamp(view.getBigUint64(1, true)) });
      } else if (view.getUint8(0) === 3) {
        calls[view.getUint32(5, true)](JSON.parse(new TextDecoder().decode(data.slice(13 + view.getUint32(9, true)))));
      }
    };
    socket.onclose = () => setTimeout(() => this.connect(url), 300);
  }
}

window.Host = Host;
