// The server's calls. Each fails with a `Problem`, whose message can be shown as it is.

import { forgetSession, sessionHeaders, signIn } from "./session.js";

const UNREACHABLE = "The server cannot be reached. Check that it is running, then try again.";

class Problem extends Error {
  /** A proxy's error page is no problem document, so `body` may be null. */
  constructor(status, body) {
    super(body?.detail ?? (status ? `The server answered with error ${status}.` : UNREACHABLE));
    this.status = status;
  }
}

function url(path, query = {}) {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
  return given ? `${path}?${given}` : path;
}

async function send(method, address, body, moreHeaders) {
  const headers = {
    ...sessionHeaders(),
    ...moreHeaders,
    ...(body && { "Content-Type": "application/json" }),
  };
  const response = await fetch(address, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Problem(0);
  });
  if (!response.ok) throw new Problem(response.status, await response.json().catch(() => null));
  return response;
}

async function tradeKey(key) {
  return send("POST", "/v1/session", { key }).catch((problem) => {
    throw problem.status === 401 ? new Error("That is not this server's key.") : problem;
  });
}

async function sendSignedIn(...request) {
  try {
    return await send(...request);
  } catch (problem) {
    if (problem.status !== 401) throw problem;
    await signIn(tradeKey);
    return send(...request);
  }
}

const call = async (...request) => (await sendSignedIn(...request)).json();
const storyUrl = (id) => `/v1/stories/${id}`;

export const listEvents = async () => (await call("GET", "/v1/events")).items;
export const search = async (query) => (await call("GET", url("/v1/search", query))).items;
export const getStory = async (id) => withFreshPictures(await call("GET", storyUrl(id)));
export const correct = async (id, changes) => withFreshPictures(await call("PATCH", storyUrl(id), changes));
export const deleteStory = (id) => sendSignedIn("DELETE", storyUrl(id));
export const exportLibrary = async () => (await sendSignedIn("GET", "/v1/export")).blob();
export const exportUrl = (id, format) => url(`${storyUrl(id)}/export`, { format });
export const progressUrl = (id) => `${storyUrl(id)}/progress`;

export async function listStories(query) {
  const page = await call("GET", url("/v1/stories", query));
  return { ...page, items: page.items.map(withFreshPictures) };
}

/** A new telling puts other pictures at the same addresses, and a browser reuses those that it has shown. */
function withFreshPictures(story) {
  for (const sentence of story.sentences)
    sentence.thumbnail_url = url(sentence.thumbnail_url, { told: story.finished_at });
  return story;
}

/** Gives whether there was anything to do. */
export async function retell(id, options) {
  const { status } = await sendSignedIn("POST", url(`${storyUrl(id)}/retell`, { ...options, wait: "0" }));
  return status !== 200;
}

/** Fails, with the reason, unless the server can still read this original. */
export const checkOriginal = (address) => sendSignedIn("GET", address, undefined, { Range: "bytes=0-0" });

export async function signOut() {
  forgetSession();
  await send("DELETE", "/v1/session");
}

/** Gives the story as soon as the server has the files. `fetch` cannot report an upload's progress. */
export async function upload(kind, files, onFraction, signal) {
  await listEvents(); // Asks for the key now, if need be, rather than after gigabytes.
  signal.throwIfAborted();
  const body = new FormData();
  for (const file of files) body.append(kind === "video" ? "file" : "files", file);
  const request = new XMLHttpRequest();
  request.open("POST", `/v1/stories/${kind}?wait=0`);
  request.responseType = "json";
  for (const header of Object.entries(sessionHeaders())) request.setRequestHeader(...header);
  request.upload.onprogress = ({ loaded, total }) => onFraction(loaded / total);
  signal.addEventListener("abort", () => request.abort());
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(body);
  });
  if (!request.status)
    throw new Error("The upload broke off. The server is out of reach, or the file cannot be read.");
  if (request.status >= 400) throw new Problem(request.status, request.response);
  return request.response;
}
