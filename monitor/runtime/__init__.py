"""What jobs run on: the shared context, the job types and the runner."""
