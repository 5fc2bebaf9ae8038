// Calls `git lessons mcp` through the official client, which checks each result against its schema.
// usage: node client.mjs '[[TOOL, ARGUMENTS], ...]'; prints the tools and the results as JSON.

import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

const client = new Client({ name: "official-client", version: "1" });
await client.connect(
  new StdioClientTransport({ command: "git", args: ["lessons", "mcp"], env: process.env }),
);
const { tools } = await client.listTools();
const results = [];
for (const [name, input] of JSON.parse(process.argv[2])) {
  results.push(await client.callTool({ name, arguments: input }));
}
await client.close();
console.log(JSON.stringify({ tools, results }));
