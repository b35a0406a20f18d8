// The OpenAI Agents SDK. Variants: default (a session in memory), websocket, and
// a compaction session in the mode auto or input.
import {
  Agent, MemorySession, OpenAIResponsesCompactionSession, run, tool,
  setDefaultOpenAIClient, setOpenAIResponsesTransport, setTracingDisabled,
} from '@openai/agents';
import OpenAI from 'openai';

export function start({ variant, origin, readFile, model, instructions, maxSteps }) {
  setTracingDisabled(true);
  setDefaultOpenAIClient(new OpenAI({ baseURL: `${origin}/v1` }));
  if (variant === 'websocket') setOpenAIResponsesTransport('websocket');
  const session = ['auto', 'input'].includes(variant)
    ? new OpenAIResponsesCompactionSession({ model, compactionMode: variant })
    : new MemorySession();
  const agent = new Agent({ name: 'reader', model, instructions, tools: [tool(readFile)] });
  return async (prompt) => {
    const result = await run(agent, prompt, { session, stream: true, maxTurns: maxSteps });
    for await (const _ of result);
    await result.completed;
    return result.finalOutput;
  };
}
