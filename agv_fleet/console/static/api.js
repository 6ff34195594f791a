// Requests to the console that served this page.

export const setToken = (token) => sessionStorage.setItem("token", token);

export class Refusal extends Error {}

// The path's parts are names, and are escaped. A body that is a file goes as a table.
export async function request(method, path, { body, query } = {}) {
  const token = sessionStorage.getItem("token");
  const isTable = body instanceof Blob;
  const address = ["/api", ...path.map(encodeURIComponent)].join("/");
  const response = await fetch(query ? `${address}?${new URLSearchParams(query)}` : address, {
    method,
    body: isTable ? body : JSON.stringify(body),
    headers: {
      ...(token && { Authorization: `Bearer ${encodeURIComponent(token)}` }),
      ...(body && { "Content-Type": isTable ? "text/csv" : "application/json" }),
    },
    signal: AbortSignal.timeout(method === "GET" ? 10_000 : 60_000),
  });
  if (!response.ok) throw new Refusal((await response.json()).detail);
  return response.headers.get("Content-Type").includes("json") ? response.json() : response.blob();
}

export const get = (...path) => request("GET", path);
