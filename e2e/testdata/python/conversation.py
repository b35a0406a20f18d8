"""Holds one conversation through an SDK: conversation.py openai|agents ORIGIN PROMPT...

It prints {answers, error} as JSON.
"""
import asyncio
import json
import sys
from pathlib import Path

import openai
import pydantic

MODEL = "gpt-5"
INSTRUCTIONS = "Do each task."


def read_file(path: str) -> str:
    """Reads a file."""
    with open("ran.log", "a") as log:
        print(path, file=log)
    return Path(path).read_text()


class ReadFile(pydantic.BaseModel):
    path: str


async def ask_openai(client, history):
    """The OpenAI SDK, with responses.stream()."""
    tools = [openai.pydantic_function_tool(ReadFile, name="read_file")]
    while True:
        async with client.responses.stream(model=MODEL, instructions=INSTRUCTIONS, tools=tools, input=history) as stream:
            response = await stream.get_final_response()
        history += response.output
        calls = [item for item in response.output if item.type == "function_call"]
        if not calls:
            return response.output_text
        for call in calls:
            output = read_file(call.parsed_arguments.path)
            history.append({"type": "function_call_output", "call_id": call.call_id, "output": output})


async def ask_agents(client, history):
    """The OpenAI Agents SDK, streaming."""
    import agents  # slow, so only here

    agents.set_tracing_disabled(True)
    model = agents.OpenAIResponsesModel(MODEL, client)
    agent = agents.Agent(name="reader", model=model, instructions=INSTRUCTIONS, tools=[agents.function_tool(read_file)])
    result = agents.Runner.run_streamed(agent, history)
    async for _ in result.stream_events():
        pass
    history[:] = result.to_input_list()
    return result.final_output


async def main(sdk, origin, *prompts):
    ask = {"openai": ask_openai, "agents": ask_agents}[sdk]
    history = []
    outcome = {"answers": []}
    async with openai.AsyncOpenAI(base_url=f"{origin}/v1") as client:
        try:
            for prompt in prompts:
                history.append({"role": "user", "content": prompt})
                outcome["answers"].append(await ask(client, history))
        except Exception as error:
            outcome["error"] = repr(error)
    print(json.dumps(outcome))


asyncio.run(main(*sys.argv[1:]))
