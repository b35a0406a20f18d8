// openai-node's ResponsesWS, in one lane, sending only what is new after each response.
import OpenAI from 'openai';
import { zodResponsesFunction } from 'openai/helpers/zod';
import { ResponsesWS } from 'openai/resources/responses/ws';

export function start({ origin, readFile, model, instructions }) {
  const ws = new ResponsesWS(new OpenAI({ baseURL: `${origin}/v1` }));
  const tools = [zodResponsesFunction(readFile)];
  let waiting;
  ws.on('response.completed', (event) => event.stream_id === 'main' && waiting.resolve(event.response));
  ws.on('error', (error) => waiting.reject(error));

  let previous;
  async function create(input) {
    waiting = Promise.withResolvers();
    ws.send({ type: 'response.create', stream_id: 'main', store: false, previous_response_id: previous, model, instructions, tools, input });
    const connection = () => ws.socket.platformSocket._socket;
    connection()?.ref();
    const response = await waiting.promise.finally(() => connection()?.unref()); // an idle socket must not keep Node running
    previous = response.id;
    return response.output;
  }

  return async (prompt) => {
    let input = [{ role: 'user', content: prompt }];
    for (;;) {
      const output = await create(input);
      const calls = output.filter((item) => item.type === 'function_call');
      if (calls.length === 0) return output.at(-1).content[0].text;
      input = calls.map((call) => ({ type: 'function_call_output', call_id: call.call_id, output: readFile.execute(JSON.parse(call.arguments)) }));
    }
  };
}
