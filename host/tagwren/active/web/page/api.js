export class RequestError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export const CONFLICT = 409;

export async function call(name, request = {}) {
  let response, reply;
  try {
    response = await fetch(`api/${name}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(request),
    });
    reply = await response.json();
  } catch {
    throw new RequestError(
      "The server does not answer. Start `tagwren active annotate` again, then press Enter.",
    );
  }
  if (!response.ok) throw new RequestError(reply.error, response.status);
  return reply;
}
