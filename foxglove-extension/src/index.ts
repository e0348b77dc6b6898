import type { ExtensionContext } from "@foxglove/extension";
import { mount } from "./mount";

export function activate(extension: ExtensionContext): void {
  extension.registerPanel({ name: "Backtrail", initPanel: mount });
}
