upstream: https://example.com/v1
profile: llama.cpp
