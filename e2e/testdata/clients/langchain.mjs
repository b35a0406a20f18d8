// LangChain's agent, streaming from the Responses API.
import { ChatOpenAI } from '@langchain/openai';
import { createAgent, tool } from 'langchain';

export function start({ origin, readFile, model, instructions, maxSteps }) {
  const agent = createAgent({
    model: new ChatOpenAI({ model, useResponsesApi: true, streaming: true, configuration: { baseURL: `${origin}/v1` } }),
    tools: [tool(readFile.execute, { name: readFile.name, description: readFile.description, schema: readFile.parameters })],
    systemPrompt: instructions,
  });
  let messages = [];
  return async (prompt) => {
    messages.push({ role: 'user', content: prompt });
    ({ messages } = await agent.invoke({ messages }, { recursionLimit: 2 * maxSteps }));
    return messages.at(-1).text;
  };
}
