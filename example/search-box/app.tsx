import { useState } from "react";
import { Client, tokenFrom } from "tsute";
import "tsute/search-box";
import type {} from "tsute/search-box/react";

const client = new Client({ baseURL: "https://search.example.com", token: tokenFrom("/search-token") });

export function App() {
  const [recipient, setRecipient] = useState("");
  const [message, setMessage] = useState("");
  return (
    <main>
      <tsute-search client={client} index="people" ontsute-select={(event) => setRecipient(event.detail.label)} />
      <textarea id="message" aria-label="Message" value={message} onChange={(event) => setMessage(event.target.value)} />
      <tsute-search client={client} index="people" for="message" />
      <p>To {recipient}: {message}</p>
    </main>
  );
}
