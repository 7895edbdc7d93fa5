// For every page of a visit: a take left on the phone goes out as soon as the person is back.
import { sendWaiting } from "./outbox.js";

sendWaiting(document.getElementById("capture")?.dataset.slot);
