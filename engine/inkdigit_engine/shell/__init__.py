"""What the commands of the client, the server and the trainer share. Light to import."""
