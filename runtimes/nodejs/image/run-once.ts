// Makes a run's one call of the server that a start_command has started at this host and port.
import { callOnce } from "./call-once.ts";

const [host = "", port] = process.argv.slice(2);
process.stdout.write(await callOnce({ host, port: Number(port) }, process.env.SLESS_EVENT ?? ""));
