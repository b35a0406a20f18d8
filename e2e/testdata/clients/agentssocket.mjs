// The OpenAI Agents SDK on one WebSocket, sending only what is new after each response.
import { Agent, OpenAIProvider, Runner, setTracingDisabled, tool } from '@openai/agents';
import OpenAI from 'openai';

export function start({ origin, readFile, model, instructions, maxSteps }) {
  setTracingDisabled(true);
  const modelProvider = new OpenAIProvider({ openAIClient: new OpenAI({ baseURL: `${origin}/v1` }), useResponsesWebSocket: true });
  const runner = new Runner({ modelProvider });
  const agent = new Agent({ name: 'reader', model, instructions, tools: [tool(readFile)], modelSettings: { store: false } });
  let previousResponseId;
  return async (prompt) => {
    const result = await runner.run(agent, prompt, { previousResponseId, stream: true, maxTurns: maxSteps });
    for await (const _ of result);
    await result.completed;
    previousResponseId = result.lastResponseId;
    if (prompt === process.argv.at(-1)) await modelProvider.close(); // the open socket would keep Node running
    return result.finalOutput;
  };
}
