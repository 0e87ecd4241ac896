"""Multi-view CLIP and ResNet+BERT: classifiers that fuse the encodings of a caption and its picture."""
