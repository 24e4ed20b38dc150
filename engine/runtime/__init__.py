"""Running studies: tasks, threads, the cache, the memory budget and the frame loop."""
