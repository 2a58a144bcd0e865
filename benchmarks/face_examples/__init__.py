"""Makes the examples of faces and of other things that the face classifier is fitted on."""
