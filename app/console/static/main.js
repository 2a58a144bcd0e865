// Start-up: find a key that works, then show the console, or the kiosk if this device is one.

import { Api, ApiError } from "./api.js";
import { kiosk } from "./kiosk/kiosk.js";
import { CameraError } from "./parts/camera.js";
import { withCode } from "./parts/page.js";
import { latestOnly } from "./parts/tasks.js";
import { toast } from "./parts/toast.js";
import { cannotOpen, signIn } from "./screens/sign-in.js";
import { followOtherTabs, resume, savedKiosk, signInWith, takeLinkToken } from "./session.js";
import { shell } from "./shell.js";
import { explain } from "./words.js";

const app = document.getElementById("app");
// Ends whatever the page shows, and returns the signal that will end what it shows next.
const nextSignal = latestOnly();

async function enter(key, remember) {
  signInWith(key, (await new Api(key).me()).id, remember);
  await start();
}

/** Show what the saved key opens. `problem` is why a link has just failed. */
async function start(problem) {
  const key = resume();
  const signal = nextSignal();
  if (!key) return app.replaceChildren(signIn(enter, problem));
  // The kiosk keeps trying by itself, so it must not depend on a first answer from the server.
  if (savedKiosk()) return app.replaceChildren(kiosk(key, savedKiosk(), signal));
  try {
    await openConsole(key, signal);
    if (problem) toast(withCode(problem), "bad");
  } catch (error) {
    if (signal.aborted) return;
    const refused = error.status === 401;
    app.replaceChildren(
      refused ? signIn(enter, problem ?? explain(error)) : cannotOpen(error, start),
    );
  }
}

async function openConsole(key, signal) {
  const api = new Api(key);
  const [me, health] = await Promise.all([api.me(), api.health()]);
  const galleries = me.role === "identify" ? [] : await api.galleries();
  signal.throwIfAborted();
  shell(app, { key, me, health, galleries, signal });
  // Starting afresh with a revoked key leads to the sign-in form, which says why.
  addEventListener("keyrefused", () => location.reload(), { signal });
}

async function openLink(token) {
  try {
    await enter((await new Api(token).redeemLink()).key);
  } catch (error) {
    await start(explain(error));
  }
}

// A failure of the server or the camera that no screen handles is shown in a toast.
addEventListener("unhandledrejection", (event) => {
  const error = event.reason;
  if (error instanceof ApiError || error instanceof CameraError) toast(explain(error), "bad");
  else if (error?.name !== "AbortError") return;
  event.preventDefault();
});

// A photo dropped beside its target would otherwise replace the page.
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => event.preventDefault());

// A link may also be pasted into a tab that already shows the console.
addEventListener("hashchange", () => location.hash.startsWith("#link=") && location.reload());
addEventListener("kioskstarted", () => start());
addEventListener("signedout", nextSignal);
followOtherTabs();

const token = takeLinkToken();
if (token === null) start();
else openLink(token);
