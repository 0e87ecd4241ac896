"""All SQL, the picture store and the backup."""
