// Loaded before server-everything, which would offer its tools, `get-env` among them, on every network interface.
const { Server } = require("node:net");
const listen = Server.prototype.listen;

/** @type {(this: import("node:net").Server, port: string | number, ready?: () => void) => import("node:net").Server} */
Server.prototype.listen = function (port, ready) {
  return listen.call(this, Number(port), "127.0.0.1", ready);
};
