/** Return the response, or throw an error that is worded for users and has its `status`. */
export async function request(path, query = {}, options = {}) {
  let response;
  try {
    response = await fetch(`${path}?${new URLSearchParams(query)}`, options);
  } catch {
    throw new Error("The server can't be reached. Check that it is running, and try again.");
  }
  if (response.ok) return response;
  // A proxy's refusal is not our JSON.
  const { error } = await response.json().catch(() => ({}));
  const message = error ?? `The server answered with status ${response.status}. Try again.`;
  throw Object.assign(new Error(message), { status: response.status });
}
