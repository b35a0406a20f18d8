// openai-node, with responses.stream(). Variants: default, azure.
import OpenAI, { AzureOpenAI } from 'openai';
import { zodResponsesFunction } from 'openai/helpers/zod';

export function start({ variant, origin, readFile, model, instructions }) {
  const client = variant === 'azure'
    ? new AzureOpenAI({ endpoint: origin, apiKey: process.env.OPENAI_API_KEY, apiVersion: '2025-04-01-preview' })
    : new OpenAI({ baseURL: `${origin}/v1` });
  const tools = [zodResponsesFunction(readFile)];
  const input = [];
  return async (prompt) => {
    input.push({ role: 'user', content: prompt });
    for (;;) {
      const response = await client.responses.stream({ model, instructions, tools, input }).finalResponse();
      input.push(...response.output); // as it is, with the helper's parsed and parsed_arguments
      const calls = response.output.filter((item) => item.type === 'function_call');
      if (calls.length === 0) return response.output_text;
      for (const call of calls) {
        // A loop that trusts its SDK: half a call would run.
        const output = readFile.execute(call.parsed_arguments ?? { path: call.arguments });
        input.push({ type: 'function_call_output', call_id: call.call_id, output });
      }
    }
  };
}
