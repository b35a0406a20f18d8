// An MCP server on standard input and output, with the one tool.
import { McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { readFile } from './readfile.mjs';

const server = new McpServer({ name: 'files', version: '1' });
server.registerTool(
  readFile.name,
  { description: readFile.description, inputSchema: readFile.parameters },
  (input) => ({ content: [{ type: 'text', text: readFile.execute(input) }] }),
);
await server.connect(new StdioServerTransport());
