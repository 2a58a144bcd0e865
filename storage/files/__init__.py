"""The default store: npz files in a data folder."""
