"""What a workspace keeps beside its store: clips, copies of them, the agent's files and each tenant's folder."""
