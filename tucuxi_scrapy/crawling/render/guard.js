// Runs in every frame before the page's own scripts. It shuts what request interception does not see.
for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport", "SharedWorker"]) {
  Object.defineProperty(window, name, { value: undefined });
}
Object.defineProperty(window, "open", { value: () => null, writable: true });
HTMLFormElement.prototype.submit = HTMLFormElement.prototype.requestSubmit = () => {};
addEventListener("submit", (event) => event.preventDefault(), true);
