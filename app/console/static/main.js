// Start-up: find a key that works, then show the console.

import { Api, ApiError } from "./api.js";
import { toast } from "./parts/toast.js";
import { signIn } from "./screens/sign-in.js";
import { savedKey, takeKeyFromLink } from "./session.js";
import { shell } from "./shell.js";

const app = document.getElementById("app");

async function enter(key) {
  const api = new Api(key);
  const [me, health] = await Promise.all([api.me(), api.health()]);
  const galleries = me.role === "identify" ? [] : await api.galleries();
  shell(app, { key, me, health, galleries });
  // Starting afresh with a revoked key leads to the sign-in form, which says why.
  addEventListener("keyrefused", () => location.reload());
}

async function start() {
  const key = savedKey();
  if (!key) return app.replaceChildren(signIn(enter));
  try {
    await enter(key);
  } catch (error) {
    app.replaceChildren(signIn(enter, error.message));
  }
}

// A refusal that nothing shows in place still reaches the user.
addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof ApiError) toast(event.reason.message, "bad");
  else if (event.reason?.name !== "AbortError") return;
  event.preventDefault();
});

// A photo dropped beside its target would otherwise replace the page.
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => event.preventDefault());

// The link may also be pasted into a tab that already shows the console.
addEventListener("hashchange", () => takeKeyFromLink() && location.reload());

takeKeyFromLink();
start();
