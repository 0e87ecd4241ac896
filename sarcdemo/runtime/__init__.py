"""What running any model needs: downloads, devices, checkpoints and the model cache."""
