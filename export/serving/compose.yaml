# Serves the versions that `kerascomp export MODEL --to savedmodel -o BASE` has written:
#
#     MODEL_BASE=/absolute/path/to/BASE docker compose up
services:
  embedder:
    image: tensorflow/serving:2.19.0
    command:
      - --model_config_file=/config/models.config
      - --enable_batching=true
      - --batching_parameters_file=/config/batching.config
    ports: # the server has no authentication, so only this host may reach it
      - 127.0.0.1:8500:8500 # gRPC
      - 127.0.0.1:8501:8501 # REST
    volumes:
      - ${MODEL_BASE:?set MODEL_BASE to the folder of numbered versions}:/models/embedder:ro
      - ./models.config:/config/models.config:ro
      - ./batching.config:/config/batching.config:ro
    restart: unless-stopped
