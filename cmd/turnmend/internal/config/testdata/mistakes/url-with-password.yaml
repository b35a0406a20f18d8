upstream: https://me:hunter2@example.com/v1
